// Code to copy. Only the browser knows the address that reaches the server through any proxy.

class Snippet extends HTMLElement {
  connectedCallback() {
    const code = this.querySelector("code");
    const button = this.querySelector("button");
    if (this.hasAttribute("addressed")) {
      const address = (location.origin + location.pathname).replace(/\/$/, "");
      code.textContent = code.textContent.replaceAll("ADDRESS", () => address);
    }
    button.onclick = async () => {
      try {
        await navigator.clipboard.writeText(code.textContent);
        button.textContent = "Copied";
      } catch {
        // As over plain HTTP, where a page may not use the clipboard.
        getSelection().selectAllChildren(code);
        button.textContent = "Selected: now copy";
      }
      setTimeout(() => (button.textContent = "Copy"), 3000);
    };
  }
}

customElements.define("cx-snippet", Snippet);
