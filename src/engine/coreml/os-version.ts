export interface OsVersion {
  /** For messages: "macOS 14.5, build 23F79". */
  readonly label: string;
  /** Changes with every OS update, and is safe in a file name. */
  readonly build: string;
  /** Such as 14.5. */
  readonly version: string;
}

/** Reads Foundation's description. Its words are localized, so only the shapes of the two numbers are relied on. */
export function parseOsVersion(text: string): OsVersion {
  const version = /\d+(\.\d+)+/.exec(text)?.[0] ?? 'unknown';
  const build = /\d{2}[A-Z]\d+[a-z]?/.exec(text)?.[0];
  return {
    label: build ? `macOS ${version}, build ${build}` : `macOS ${version}`,
    build: build ?? version.replaceAll('.', '_'),
    version,
  };
}
