// Only the search box needs a script: the verdict filter is CSS.
const box = document.getElementById("search");
const found = document.getElementById("found");
let checks;

function search() {
  checks ??= [...document.querySelectorAll(".check")].map((row) => [row, row.textContent.toLowerCase()]);
  const words = box.value.toLowerCase().split(/\s+/).filter(Boolean);
  const verdict = document.querySelector("[name=show]:checked").id.replace("show-", "");
  const groups = new Set();
  let matches = 0;
  for (const [row, text] of checks) {
    const match = words.every((word) => text.includes(word));
    row.classList.toggle("unmatched", !match);
    if (!match) continue;
    const section = row.closest("section");
    groups.add(section).add(row.parentElement);
    if (verdict === "all" || verdict === section.id) matches++;
  }
  for (const group of document.querySelectorAll("main > section, .batch")) {
    group.classList.toggle("unmatched", words.length > 0 && !groups.has(group));
  }
  found.value = words.length ? `${matches} of ${checks.length} checks` : "";
}

box.hidden = false;
document.querySelector(".filter").addEventListener("input", search);
addEventListener("hashchange", () => document.querySelector(".check:target")?.setAttribute("open", ""));
