
// The address says whether the page shows the review, or which of its replays.

let openReplay = null;
let openNumber = null;
let reviewScroll = 0;

function showPart(isReplay) {
  byId("summary").hidden = isReplay;
  byId("viewer").hidden = !isReplay;
  byId("summary-style").media = isReplay ? "not all" : "all";
  byId("viewer-style").media = isReplay ? "all" : "not all";
}

async function followAddress() {
  const given = new URLSearchParams(location.hash.slice(1)).get("replay");
  const number = byId(`replay-${given}`) ? given : null;
  if (number === openNumber) return;
  if (openNumber === null) reviewScroll = scrollY;
  openNumber = number;
  openReplay?.close();
  const data = number && (await unpack(byId(`replay-${number}`).textContent));
  if (number !== openNumber) return;
  showPart(number !== null);
  openReplay = number && new Replay(data, { replay: number });
  scrollTo(0, number ? 0 : reviewScroll);
}

byId("leave").hidden = false;
history.scrollRestoration = "manual";
addEventListener("hashchange", followAddress);
followAddress();
