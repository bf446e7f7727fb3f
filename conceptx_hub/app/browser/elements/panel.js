// The browser's half of tabs/panel.py. Its state is "empty", "running", "result", "stopped" or "refused".

const NUDGE_SECONDS = 3;
const SILENT_SECONDS = 21;

const panelNamed = (name) => document.getElementById(`${name}-panel`);
// Gradio gives a field that was never touched as null, and later as "".
const spelled = (fields) => JSON.stringify(Object.entries(fields).sort(), (_, value) => value ?? "");

function fieldsOf(form, submitter) {
  const fields = JSON.parse(form.dataset.given);
  for (const [name, value] of new FormData(form, submitter)) {
    fields[name] = name.endsWith("[]") ? [...(fields[name] ?? []), value] : value;
  }
  return fields;
}

class Panel extends HTMLElement {
  send; // Set once Gradio has mounted the panel.
  #run = 0;
  #asked;
  #watchdog;

  constructor() {
    super();
    this.addEventListener("click", ({ target }) => {
      if (target.matches(".cx-progress button")) this.#end("stopped", "Stopped.");
    });
    this.addEventListener("submit", (event) => {
      event.preventDefault();
      panelNamed(event.target.dataset.runs)?.start(fieldsOf(event.target, event.submitter));
    });
    this.addEventListener("change", ({ target: { form } }) => {
      const runs = form && panelNamed(form.dataset.runs);
      // A form that asks a question of its own panel is no result, so it cannot go stale.
      if (runs && runs !== this) runs.compare(fieldsOf(form));
    });
  }

  /** Run with these fields, in place of whatever is shown or running. */
  start(fields) {
    const height = this.offsetHeight;
    this.#asked = spelled(fields);
    const limit = this.getAttribute("megabytes");
    // The rest of the request takes a few hundred bytes.
    if (new Blob([this.#asked]).size > limit * 2 ** 20 - 1024) {
      return this.refuse(`The request is over the limit of ${limit} MB.`);
    }
    this.#replace("running");
    this.style.minHeight = `${height}px`; // So that the page does not jump.
    this.#progress({ label: "Starting" });
    this.send({ panel: this.id, run: this.#run, fields });
    this.#expectReply();
    this.#reveal();
  }

  /** Show the example that came with the page. */
  showFirst({ fields, ...reply }) {
    this.#asked = spelled(fields);
    this.#show(reply);
  }

  /** Mark the result as stale while the input differs from what it was made of. */
  compare(fields) {
    this.#markStale(spelled(fields) !== this.#asked);
  }

  clear() {
    this.#end("empty");
  }

  refuse(message) {
    this.#end("refused", message);
    this.#reveal();
  }

  receive({ run, progress, ...reply }) {
    if (run !== this.#run) return;
    if (progress) {
      this.#say();
      this.#progress(progress);
      return this.#expectReply();
    }
    this.#show(reply);
    if (!this.hasAttribute("stale")) this.#reveal();
  }

  #show({ html, refusal }) {
    this.#say(refusal);
    this.#enter(refusal ? "refused" : "result");
    this.querySelector(".cx-output").innerHTML = html ?? "";
  }

  get #fed() {
    return panelNamed(this.getAttribute("dependent"));
  }

  #replace(state) {
    this.#run += 1;
    this.#enter(state);
    this.#say();
    this.querySelector(".cx-output").replaceChildren();
    this.removeAttribute("stale");
    this.#fed?.clear();
  }

  #end(state, message) {
    const running = this.getAttribute("state") === "running";
    this.#replace(state);
    this.#say(message);
    if (running) this.send({ run: this.#run, fields: null });
  }

  #enter(state) {
    clearInterval(this.#watchdog);
    this.setAttribute("state", state);
    this.style.minHeight = "";
  }

  #markStale(stale) {
    this.toggleAttribute("stale", stale);
    if (this.#fed) this.#fed.#markStale(stale);
  }

  #say(message) {
    this.querySelector(".cx-message").textContent = message ?? "";
  }

  #progress({ label, done, total }) {
    const bar = this.querySelector("progress");
    const count = total ? `: ${done.toLocaleString("en")} of ${total.toLocaleString("en")}` : "…";
    bar.previousElementSibling.textContent = label + count;
    if (done) Object.assign(bar, { max: total, value: done });
    else bar.removeAttribute("value");
  }

  // Gradio tells nothing of a request that is lost, and may close its stream just as one joins. Any request reopens it.
  #expectReply() {
    let seconds = 0;
    clearInterval(this.#watchdog);
    this.#watchdog = setInterval(() => {
      seconds += NUDGE_SECONDS;
      if (seconds >= SILENT_SECONDS) this.#say("The server is not answering. Wait, or stop and try again.");
      else this.send({ run: this.#run, fields: null });
    }, 1000 * NUDGE_SECONDS);
  }

  #reveal() {
    this.querySelector(".cx-top").scrollIntoView({ block: "nearest" });
  }
}

customElements.define("cx-panel", Panel);
