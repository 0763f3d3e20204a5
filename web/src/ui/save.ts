const DOWNLOAD_MS = 60_000;

/** Hands the browser a file to download. */
export function save(pieces: string[], name: string): void {
  const href = URL.createObjectURL(new Blob(pieces, { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_MS);
}
