// For the page that holds cards: sets each card's frame to the height that the card says it has.
addEventListener("message", ({ source, data }) => {
  const frame = [...document.querySelectorAll("iframe")].find((each) => each.contentWindow === source);
  const height = data?.forecasterHeight;
  if (frame && height > 0 && height < 10000) Object.assign(frame.style, { boxSizing: "content-box", height: `${height}px` });
});
// A card that loaded before this script did has already spoken.
for (const frame of document.querySelectorAll("iframe[src*=embed]")) frame.contentWindow?.postMessage("forecasterHeight", "*");
