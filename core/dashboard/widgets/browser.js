// What the pages cannot ask of Streamlit from Python. It runs before Streamlit's own script.
const find = (selector) => document.querySelector(selector)
const on = (names, handle) => names.split(" ").forEach((name) => addEventListener(name, handle, true))

// One action is one history entry. Streamlit adds one for a new page, and another for each write to the query.
let acted = false
on("pointerdown keydown click", () => (acted = true))
on("popstate", () => (acted = false))
history.pushState = (...entry) => {
  History.prototype[acted ? "pushState" : "replaceState"].apply(history, entry)
  acted = false
}

// One theme for the whole dashboard. Streamlit keeps one for each path that a visit began on.
for (const method of ["getItem", "setItem"]) {
  const original = Storage.prototype[method]
  Storage.prototype[method] = function (key, ...value) {
    return original.call(this, String(key).replace(/^stActiveTheme-.*(-v\d+)$/, "stActiveTheme-/$1"), ...value)
  }
}

// A click that ends an edit waits for the page to follow the edit. Or a download would be of the page before it.
// The server says which values it has received (`url.acknowledge`), so no wait has to be guessed.
const BOX = "[class*=st-key-url-] :is(input[type=number], input[type=text]:not([role=combobox]))"
const isIdle = () => find("[data-test-script-state=notRunning]")
const buttons = (kind) => [...document.querySelectorAll(`[data-testid="${kind}"]`)]
const received = () => JSON.parse(find("[data-received]")?.dataset.received ?? "{}")
const valueOf = (box) => (box.type !== "number" ? box.value : box.value === "" ? null : Number(box.value))
let committed = null
let edit = null
let held = null

function isAnswered({ box, key, value, receipt }) {
  const now = received()
  // A restarted server has no values, and will not answer the edit.
  return now.receipt && now.receipt !== receipt && (!(key in now) || [value, valueOf(box)].includes(now[key]))
}

function release() {
  if (edit && isAnswered(edit)) edit = null
  if (edit || !isIdle()) return
  const click = held
  held = null
  click?.()
}

new MutationObserver(release).observe(document, {
  subtree: true,
  childList: true,
  attributeFilter: ["data-test-script-state", "data-received"],
})
on("focusin", ({ target }) => target.matches?.(BOX) && (committed = valueOf(target)))
on("keydown focusout", ({ target: box, type, key }) => {
  if (!box.matches?.(BOX) || (type === "keydown" && key !== "Enter")) return
  const { rangeOverflow, rangeUnderflow, badInput } = box.validity
  const value = valueOf(box)
  // Streamlit sends nothing for a value that it refuses, or already has.
  if (rangeOverflow || rangeUnderflow || badInput || value === committed) return
  const name = box.closest("[class*=st-key-url-]").className.match(/st-key-url-(\S+)/)[1]
  edit = { box, key: `url:${name}`, value: (committed = value), receipt: received().receipt }
})
on("click", (event) => {
  const button = event.target.closest?.("[data-testid^=stBaseButton], summary")
  if (!button || !(edit || (!isIdle() && button.closest("[data-testid=stDownloadButton]")))) return
  event.preventDefault()
  event.stopImmediatePropagation()
  // A download that is drawn again, under a new label, is found by its place.
  const place = buttons("stDownloadButton").findIndex((each) => each.contains(button))
  held = () => (button.isConnected ? button : buttons("stDownloadButton")[place]?.querySelector("button"))?.click()
})

on("click", ({ target }) => {
  // The next page of cards is read from its top.
  if (target.closest?.("[class*=st-key-page-bottom] button")) find(".wi-card")?.scrollIntoView()
  // On a narrow screen the menu lies over the page that was chosen from it.
  if (target.closest?.("[data-testid=stSidebarNavLink]")) {
    setTimeout(() => find("[data-collapsed=false] [data-testid=stSidebarCollapseButton] button")?.click())
  }
})
