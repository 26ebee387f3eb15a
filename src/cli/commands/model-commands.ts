import type { Command } from 'commander';

export function defineModelCommands(_program: Command): void {}
