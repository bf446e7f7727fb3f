// Shows the finding of the sentence that is picked, and lights its marks in the chat.

class Trace extends HTMLElement {
  connectedCallback() {
    this.onchange = ({ target }) => {
      this.#show(target.value);
      // Under a long reply the finding may be off the screen. The sentence matters more, so it comes last.
      for (const part of [this.querySelector("[data-statement]:not([hidden])"), target.parentElement]) {
        part.scrollIntoView({ block: "nearest" });
      }
    };
    const picked = this.querySelector(":checked");
    if (picked) this.#show(picked.value);
  }

  #show(number) {
    for (const view of this.querySelectorAll("[data-statement]")) view.hidden = view.dataset.statement !== number;
    this.querySelector(".cx-context").hidden = false;
    const chat = this.querySelector(".cx-chat");
    let best = { strength: -1 };
    for (const mark of chat.querySelectorAll("mark")) {
      const [kind, strength] = mark.dataset[`for${number}`]?.split(" ") ?? [];
      mark.role = kind ? null : "none";
      if (kind) mark.dataset.kind = kind;
      else delete mark.dataset.kind;
      mark.style.setProperty("--strength", strength ?? 0);
      if (Number(strength) > best.strength) best = { mark, strength: Number(strength) };
    }
    if (best.mark) chat.scrollTo({ top: best.mark.offsetTop - chat.clientHeight / 3 });
  }
}

if (!customElements.get("cx-trace")) customElements.define("cx-trace", Trace);
