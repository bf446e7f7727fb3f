() => {
  const open = () => document.querySelector(`[role=tab][data-tab-id="${CSS.escape(location.hash.slice(1))}"]`)?.click();
  addEventListener("hashchange", open);
  open();
}
