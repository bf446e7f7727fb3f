// Gradio tells why an upload failed only in a passing toast. Here the reason stays, in the form beside the box.

const sendFile = window.fetch;
let form;

function check(event) {
  const box = event.target.closest?.(".cx-upload");
  const file = (event.dataTransfer ?? event.target).files?.[0];
  if (!box || !file) return;
  form = document.getElementById(box.id.replace(/upload$/, "form-panel"));
  const limit = form.getAttribute("file-megabytes");
  if (file.size <= limit * 2 ** 20) return;
  event.preventDefault();
  event.stopPropagation();
  event.target.dispatchEvent(new DragEvent("dragleave", { bubbles: true }));
  box.querySelector("input").value = ""; // Or choosing the same name again would be no change.
  form.refuse(`'${file.name}' is over the limit of ${limit} MB. Split it, or upload fewer rows or columns.`);
}

for (const type of ["change", "drop"]) addEventListener(type, check, { capture: true });

window.fetch = async (target, options) => {
  if (!String(target).includes("/gradio_api/upload?")) return sendFile(target, options);
  const response = await sendFile(target, options).catch(() => null);
  if (response?.ok) return response;
  form.refuse("The file did not reach the server. Try again.");
  return Response.json([]); // No files, so the box stays ready for another.
};
