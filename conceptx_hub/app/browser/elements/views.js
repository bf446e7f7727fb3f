// Shows the one [data-view] that the field named `by` has chosen. The fields in the others are not sent.

class Views extends HTMLElement {
  connectedCallback() {
    this.onchange = () => this.#show();
    this.#show();
  }

  #show() {
    const { value } = this.querySelector(`[name=${this.getAttribute("by")}]:is(select, :checked)`);
    for (const view of this.querySelectorAll("[data-view]")) {
      if (view.closest("cx-views") === this) view.hidden = view.disabled = view.dataset.view !== value;
    }
  }
}

customElements.define("cx-views", Views);
