() => {
  // Name the open tab after the address's "#", so that a reload or a link opens it.
  const tabs = document.getElementById("tabs");
  const open = () => tabs.querySelector(`[role=tab][data-tab-id="${CSS.escape(location.hash.slice(1))}"]`)?.click();
  const remember = () => {
    const selected = tabs.querySelector("[role=tab][aria-selected=true]");
    if (selected) history.replaceState(null, "", `#${selected.dataset.tabId}`);
  };
  open();
  addEventListener("hashchange", open);
  new MutationObserver(remember).observe(tabs, { subtree: true, attributeFilter: ["aria-selected"] });
}
