// Gradio's Settings changes the theme by reloading the page, which loses the visitor's work. Here it changes in place.

const THEMES = ["light", "dark", null]; // As Settings lists them. The last is the system's.
const system = matchMedia("(prefers-color-scheme: dark)");

function paint(theme) {
  document.body.classList.toggle("dark", theme ? theme === "dark" : system.matches);
}

function choose(event) {
  const button = event.target.closest?.(".theme-button");
  if (!button) return;
  event.stopPropagation();
  const theme = THEMES[[...button.parentElement.children].indexOf(button)];
  document.querySelector(".api-docs .backdrop").click(); // Closes Settings.
  const address = new URL(location); // Gradio reads the theme here, at a reload and when Settings opens.
  if (theme) address.searchParams.set("__theme", theme);
  else address.searchParams.delete("__theme");
  history.replaceState(null, "", address);
  paint(theme);
  system.onchange = () => setTimeout(paint, 0, theme); // After Gradio's own listener.
}

addEventListener("click", choose, { capture: true });
