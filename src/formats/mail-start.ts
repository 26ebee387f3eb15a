// How a mailbox and a message begin. These are apart from mailbox.ts, which loads only for mail.

export const HEADER_LINE = /^[!-9;-~]+:/;

/** The line that opens a message of a mailbox: `From`, the sender, and a time with its year, as C writes it. */
export function isEnvelope(text: string): boolean {
  return (
    /^From .{0,300}\b(Mon|Tue|Wed|Thu|Fri|Sat|Sun),? +(\w{3} +\d\d?|\d\d? \w{3} \d{4}) \d\d?:\d\d/.test(text) &&
    /\b(19|20)\d\d\b/.test(text)
  );
}

/** Whether the text opens with a message's headers, under a `From` line or not. */
export function isMessage(text: string): boolean {
  const end = text.search(/\n\r?\n/);
  const lines = text
    .slice(0, Math.max(0, end))
    .replace(/^From .*\r?\n/, '')
    .split(/\n(?![ \t])/);
  const has = (header: RegExp): boolean => lines.some((line) => header.test(line));
  return lines.every((line) => HEADER_LINE.test(line)) && has(/^From:.*@/is) && has(/^(Subject|Date|To):/i);
}
