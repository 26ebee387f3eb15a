import { expect, test } from 'vitest';
import { trustedPages } from '../../dist/electron/trusted-pages.js';

test.each([
  ['file:///app/index.html', 'file:///app/index.html?tab=1#top', true],
  ['file:///My%20App/%7Ex/é.html', 'file:///My App/~x/%C3%A9.html', true],
  ['file:///c:/app/index.html', 'file:///C:/app/index.html', true],
  ['file:///app/index.html', 'file:///app/index.html.bak', false],
  ['file:///app/index.html', 'file:///app/index.html/more', false],
  ['file:///app/index.html', 'file://server/app/index.html', false],
  ['file:///app/', 'file:///app/views/a.html', true],
  ['file:///app/', 'file:///apple/a.html', false],
  ['file:///app/', 'file:///app/../downloads/a.html', false],
  ['file:///app/', 'file:///app/..%2Fdownloads/a.html', false],
  ['app://main', 'app://main/tickets/7', true],
  ['app://main/', 'other://main/', false],
  ['app://main/', 'app://main@other/', false],
  ['http://localhost:5173', 'http://localhost:5173/tickets', true],
  ['http://localhost:5173', 'http://localhost:51730/', false],
  ['http://localhost:5173', 'blob:http://localhost:5173/1234', false],
  ['file:///app/', 'about:blank', false],
  ['file:///app/', 'file:///app/%', false],
  ['file:///app/', '', false],
])('with the page %s, %s is trusted: %s', (page, url, expected) => {
  expect(trustedPages([page])(url)).toBe(expected);
});

test.each([[undefined], [[]], ['app://main/'], [['index.html']], [['C:\\app\\index.html']], [['localhost:5173']]])(
  'refuses the pages %j',
  (pages) => {
    expect(() => trustedPages(pages)).toThrow(expect.objectContaining({ code: 'invalid_option' }));
  },
);
