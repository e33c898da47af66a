// Text only ever enters the page as text nodes, so nothing that a user typed can become markup.
function el(tag, properties = {}, ...children) {
  const { style, attributes, ...rest } = properties
  const node = Object.assign(document.createElement(tag), rest)
  Object.assign(node.style, style)
  for (const [name, value] of Object.entries(attributes ?? {})) node.setAttribute(name, value)
  node.append(...children.flat().filter((child) => child != null && child !== false))
  return node
}

function swatch(name, colour) {
  return el("span", { className: "hb-chip" }, el("i", { style: { background: colour } }), name)
}

// A plain click on a link spares the dashboard a reload. With a key held, the browser opens another tab.
function openInPlace(event, open) {
  if (event.ctrlKey || event.metaKey || event.shiftKey) return
  event.preventDefault()
  open()
}

async function fetched(url, options) {
  const response = await fetch(url, options)
  if (!response.ok) throw new Error(await response.text())
  return response
}

// A clip is fetched for each playing and never ahead: a withdrawal holds at once, and the log has what was heard.
function clipAudio(onProblem, properties = { controls: true }) {
  const audio = el("audio", { ...properties, attributes: { controlslist: "nodownload" } })
  let address, loading, isFresh
  audio.forget = () => {
    loading?.abort()
    URL.revokeObjectURL(audio.src)
    audio.removeAttribute("src")
    audio.load()
  }
  audio.playClip = async (url, currentTime = 0) => {
    audio.forget()
    address = url
    const { signal } = (loading = new AbortController())
    try {
      const src = URL.createObjectURL(await (await fetched(url, { signal })).blob())
      Object.assign(audio, { src, currentTime })
    } catch (error) {
      if (!signal.aborted) onProblem(error)
      return
    }
    isFresh = true
    audio.play().catch(() => {}) // a browser that blocks it still shows the play button
  }
  audio.addEventListener("play", () => {
    if (!isFresh) audio.playClip(address, audio.currentTime)
    isFresh = false
  })
  return audio
}

function loadPlotly(url) {
  return (window.hubbubPlotly ??= new Promise((resolve, reject) => {
    const failed = () => {
      window.hubbubPlotly = null
      reject(new Error("The charts could not be loaded. Reload the page."))
    }
    document.head.append(el("script", { src: url, onload: () => resolve(window.Plotly), onerror: failed }))
  }))
}
