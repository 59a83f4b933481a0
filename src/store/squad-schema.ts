export type SquadTables = Record<never, never>;

export const SQUAD_COLUMNS: { json: string[]; flags: string[] } = { json: [], flags: [] };
