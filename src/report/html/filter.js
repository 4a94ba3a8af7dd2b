// Adds a search to the filter. The choice of outcome works without it, in style.css.
const filter = document.querySelector(".filter");
const search = filter.querySelector("[type=search]");
const all = (selector) => [...document.querySelectorAll(selector)];

function narrow() {
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  const kind = filter.querySelector(":checked").value;
  for (const item of all("[data-words]")) {
    const text = item.dataset.words.toLowerCase();
    const isOfKind = !kind || item.dataset.kinds.split(" ").includes(kind);
    item.hidden = !isOfKind || !words.every((word) => text.includes(word));
  }
  const isNarrowed = words.length > 0 || kind !== "";
  for (const group of all("[data-section]")) {
    const section = document.getElementById(group.dataset.section);
    group.hidden = isNarrowed && !section.querySelector(".result:not([hidden])");
  }
  for (const passes of all(".passes")) {
    passes.hidden = !passes.querySelector(".result:not([hidden])");
    // Its count is of all the passes.
    passes.open = passes.querySelector("summary").hidden = isNarrowed;
  }
  const [shown, results] = [all(".result:not([hidden])").length, all(".result").length];
  filter.querySelector("output").value = isNarrowed ? `${shown} of ${results}` : "";
  document.querySelector(".no-match").hidden = shown > 0;
}

// A link to something that the filter hides clears the filter.
function reveal(hash) {
  const target = hash && document.getElementById(hash.slice(1));
  if (target && target.closest("[hidden]")) {
    filter.reset();
    narrow();
    location.replace(hash);
  }
}

search.hidden = false;
filter.addEventListener("input", narrow);
filter.addEventListener("submit", (event) => event.preventDefault());
document.addEventListener("click", (event) => reveal(event.target.closest("a")?.hash));
window.addEventListener("hashchange", () => reveal(location.hash));
