import { KevError } from '../core/errors.js';
import { quote } from '../core/wording.js';

/** Tests a URL against `pages`. Query and fragment are ignored, and a page that ends in a slash covers all below it. */
export function trustedPages(pages: readonly (string | URL)[]): (url: string) => boolean {
  if (!Array.isArray(pages) || pages.length === 0) {
    throw new KevError(
      'invalid_option',
      'the option pages must list the URLs that may use the model; give one or more',
    );
  }
  const trusted = pages.map((page) => {
    const steps = stepsOf(String(page));
    if (steps) return steps;
    const message = `the page ${quote(String(page))} is not a URL with a path; give one such as pathToFileURL(file) or app://main/`;
    throw new KevError('invalid_option', message);
  });
  return (url) => {
    const steps = stepsOf(url);
    return steps !== undefined && trusted.some((page) => covers(page, steps));
  };
}

function covers(page: readonly string[], steps: readonly string[]): boolean {
  const isFolder = page.at(-1) === '';
  if (!isFolder && page.length !== steps.length) return false;
  return (isFolder ? page.slice(0, -1) : page).every((step, index) => step === steps[index]);
}

/** Scheme, host and each decoded step of the path: Chromium and Node escape different characters. */
function stepsOf(url: string): string[] | undefined {
  try {
    const { protocol, host, pathname } = new URL(url);
    const path = pathname.replace(/^\/[a-z]:/, (drive) => drive.toUpperCase()) || '/';
    const steps = path.split('/').slice(1).map(decodeURIComponent);
    if (!path.startsWith('/') || steps.some((step) => /[\\/]/.test(step))) return undefined;
    return [protocol, host, ...steps];
  } catch {
    return undefined;
  }
}
