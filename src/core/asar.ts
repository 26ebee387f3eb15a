const ARCHIVE = /\.asar(?=[\\/]|$)/g;

/**
 * Electron's archive is a folder only to Electron's own `fs`. Workers and native code need the real files, which
 * packagers put beside it. A path that has no such twin is returned as it is.
 */
export function outsideAsar(path: string, exists: (path: string) => boolean): string {
  for (const { index } of path.matchAll(ARCHIVE)) {
    const end = index + '.asar'.length;
    const unpacked = `${path.slice(0, end)}.unpacked${path.slice(end)}`;
    if (exists(unpacked)) return unpacked;
  }
  return path;
}

/** Whether the path is in an app's archive or in the unpacked folder beside it. */
export function isInPackagedApp(path: string): boolean {
  return /\.asar(\.unpacked)?([\\/]|$)/.test(path);
}
