import { describe, expect, test } from 'vitest';
import { boilerplateSpans } from '../../dist/core/boilerplate.js';

function ownWords(text) {
  const spans = boilerplateSpans(text);
  const kept = [...spans, [text.length]].map(([start], at) => text.slice(spans[at - 1]?.[1] ?? 0, start));
  return kept.join('').replace(/\s+/g, ' ').trim();
}

const OWN = 'The app crashes every time I open it.';

describe('is found', () => {
  test.each([
    ['signature', '\n\nBest regards,\nA. Writer\nHead of Billing, Example Ltd\n+44 20 7946 0000'],
    ['signature', '\nThanks, Sam\nAccounts Payable'],
    ['signature', '\n-- \nA. Writer | Invoices and payments | www.example.com'],
    ['signature', '\n\nA. Writer\nSenior Accountant\nTel: 020 7946 0000'],
    ['signature', ' Kind regards, A. Writer, Billing Manager, Example Ltd'],
    ['footer', '\n\nThis email and any attachments are\nconfidential. If it reached you by mistake,\ndelete it.'],
    ['footer', '\n\nCONFIDENTIALITY NOTICE: The contents are for the addressee alone.'],
    ['footer', ' Sent from my iPhone'],
    [
      'quote',
      '\n\nOn Mon, 3 Mar 2025 at 09:12, Support <help@example.com> wrote:\n> Your invoice is attached.\n> Thanks',
    ],
    ['quote', '\n\nOn Mon, 3 Mar 2025 at 09:12, Support <\nhelp@example.com> wrote:\n\nYour invoice is attached.'],
    ['quote', '\r\n\r\n-----Original Message-----\r\nFrom: Support\r\n\r\nYour invoice is attached.'],
    ['quote', '\n\nFrom: Support\nSent: Monday\nSubject: Invoice\n\nYour invoice is attached.'],
    ['quote', ' On 3 March, Support wrote: > Your invoice is attached. > Pay it soon.'],
    ['field', '\nticket_id: 48213\nfrom: a@example.com\ncreatedAt: 2025-03-03T09:12:00Z\nstatus: open\nchannel: email'],
    ['template', '\n<!-- Say what you\nexpected. -->\n### Steps to reproduce\n- [x] I searched for duplicates'],
    ['log', '\n```js\nopenInvoice();\n```'],
    ['log', '\n2025-03-03 09:12:00 ERROR payment failed\nTypeError: x is null\n    at pay (app.js:3:9)'],
  ])('%s: %j', (kind, rest) => {
    expect(ownWords(OWN + rest)).toBe(OWN);
    expect([...new Set(boilerplateSpans(OWN + rest).map((span) => span[2]))]).toEqual([kind]);
  });

  test('around answers between quoted lines, and before a postscript', () => {
    expect(ownWords('> Did it ship?\nNot yet, sorry.\n> When?\nOn Friday.')).toBe('Not yet, sorry. On Friday.');
    expect(ownWords('Re: parcel\nOn 3 March, Sam wrote:\nDid it ship?\nNot yet.')).toContain('Not yet.');
    expect(ownWords(`${OWN}\nRegards,\nSam\n\nPS: Refund Me`)).toBe(`${OWN} PS: Refund Me`);
  });
});

test.each([
  ['a record with no prose', 'id: 7\nstatus: open\nfrom: a@example.com'],
  ['a log', '09:12:00 INFO started\nthe disk is nearly full\n09:12:01 ERROR stopped'],
  ['a notice alone', 'This message is confidential and intended only for the addressee.'],
  ['a quotation alone', '> Your invoice is attached.'],
  ['what a short note points to', 'Any update on this?\n\nOn 3 March, Sam wrote:\n> My parcel is late.'],
  ['a forwarded mail', 'Can you deal with it?\n---- Forwarded message ----\n> My parcel is late.'],
  ['thanks that go on', 'I got the parcel today.\nThanks, but the lid was broken.'],
  ['a wish to unsubscribe', 'Hello there, I get too much mail.\nI want to unsubscribe from it all.'],
  ['a chat', 'Agent: How can I help you?\nCustomer: My parcel is late.'],
  ['a status', 'status: delivered\nnote: It was left with a neighbour.'],
])('%s is not boilerplate', (_, text) => expect(boilerplateSpans(text)).toEqual([]));
