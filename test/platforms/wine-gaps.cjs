// Preloaded under wine 8, which differs from Windows in two ways that a download meets.

// It cannot set how soon a socket is probed, and fails the connection instead.
require('node:net').Socket.prototype.setKeepAlive = function () {
  return this;
};

// It says that it made a link, and makes none. Windows refuses, except in developer mode.
require('node:fs/promises').symlink = () => Promise.reject(Object.assign(new Error('EPERM'), { code: 'EPERM' }));
