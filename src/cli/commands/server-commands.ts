import type { Command } from 'commander';

export function defineServerCommands(_program: Command): void {}
