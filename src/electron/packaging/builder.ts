import { contentsOf } from './contents.js';

/** electron-builder gives an architecture as its place in this list. */
const ARCHITECTURES = ['ia32', 'x64', 'armv7l', 'arm64', 'universal'];
// biome-ignore lint/suspicious/noTemplateCurlyInString: electron-builder fills it in
const ARCH_MACRO = '${arch}';

interface Lists {
  readonly files: readonly { readonly filter: string[] }[];
}

interface PackContext {
  readonly electronPlatformName: string;
  readonly arch: number;
  readonly packager: { readonly config: Lists; readonly platformSpecificBuildOptions: Lists };
}

/** For electron-builder's settings: `extends: kev-serve/electron/builder`. */
export default function builderPreset({ projectDir }: { readonly projectDir: string }): object {
  const { unpacked, unneeded, checkAddon } = contentsOf(projectDir);
  const settingsFor = (platform: string) => ({
    // At the top level, a single glob of the app's own would replace these.
    asarUnpack: unpacked.map((folder) => `${folder}/**`),
    // A list that only excludes would ship the app's whole folder, whatever its own `files` say.
    files: [{ filter: ['package.json', ...unneeded(platform, ARCH_MACRO).map((glob) => `!${glob}{,/**}`)] }],
  });
  return {
    mac: settingsFor('darwin'),
    linux: settingsFor('linux'),
    win: settingsFor('win32'),
    afterExtract({ electronPlatformName, arch, packager: { config, platformSpecificBuildOptions } }: PackContext) {
      checkAddon(electronPlatformName, ARCHITECTURES[arch] as string);
      // An app that lists no files expects electron-builder's default, which any other list turns off.
      const lists = [...config.files, ...platformSpecificBuildOptions.files];
      if (lists.length === 1) lists[0]?.filter.splice(0, 1, '**/*');
    },
  };
}
