// Preloaded into a child process, to give it what a utility process has.
process.parentPort = {
  on: (_event, listener) => process.on('message', (data) => listener({ data })),
  postMessage: (message) => process.send(message),
};
process.on('disconnect', () => process.kill(process.pid, 'SIGKILL'));
process.channel.ref();
