// Shows the one [data-view] that the field named `by` has chosen. The fields in the others are not sent.

class Views extends HTMLElement {
  connectedCallback() {
    this.onchange = () => this.#show();
    this.#show();
  }

  #show() {
    const { value } = this.querySelector(`[name=${this.getAttribute("by")}]:is(select, :checked)`);
    for (const view of this.querySelectorAll("[data-view]")) view.hidden = view.disabled = view.dataset.view !== value;
    const marks = [...this.querySelectorAll("[data-view]:not([hidden]) .cx-chat mark")];
    const best = marks.find((mark) => mark.style.getPropertyValue("--strength") >= 1);
    if (best) best.offsetParent?.scrollTo({ top: best.offsetTop - best.offsetParent.clientHeight / 3 });
  }
}

customElements.define("cx-views", Views);
