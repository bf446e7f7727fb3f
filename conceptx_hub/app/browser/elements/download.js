// A file that came with its result. It never expires, and the server keeps no copy.

class Download extends HTMLElement {
  connectedCallback() {
    this.querySelector("button").onclick = () => {
      const text = JSON.parse(this.querySelector("script").textContent);
      const content = this.hasAttribute("base64") ? Uint8Array.from(atob(text), (byte) => byte.charCodeAt(0)) : text;
      const link = Object.assign(document.createElement("a"), {
        href: URL.createObjectURL(new Blob([content], { type: "application/octet-stream" })),
        download: this.getAttribute("name"),
      });
      link.click();
      setTimeout(URL.revokeObjectURL, 60_000, link.href);
    };
  }
}

customElements.define("cx-download", Download);
