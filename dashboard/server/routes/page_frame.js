// One click makes at most one history entry, and its outcome is scrolled into view.
let mayPush = false
let awaitsOutcome = false
for (const type of ["click", "pointerup", "keydown"]) addEventListener(type, () => (mayPush = awaitsOutcome = true), true)
addEventListener("popstate", () => (mayPush = awaitsOutcome = false))

// Streamlit pushes an entry for each part of an address that a page fills in, and Back would stop at each.
const pushState = history.pushState.bind(history)
history.pushState = (...entry) => {
  if (mayPush) pushState(...entry)
  else history.replaceState(...entry)
  mayPush = false
}

const seen = new Set()
new MutationObserver(() => {
  for (const outcome of document.querySelectorAll("[class*=st-key-outcome-]:has(.stAlert)")) {
    const key = [...outcome.classList].find((name) => name.startsWith("st-key-"))
    if (seen.has(key)) continue
    seen.add(key)
    if (!awaitsOutcome) continue
    awaitsOutcome = false
    outcome.style.scrollMargin = "5rem" // clear of the header
    outcome.scrollIntoView({ block: "nearest" })
  }
}).observe(document.body, { subtree: true, childList: true, attributeFilter: ["class"] })
