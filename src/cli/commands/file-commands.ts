import type { Command } from 'commander';

export function defineFileCommands(_program: Command): void {}
