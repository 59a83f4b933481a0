export const CATALOG = {
  profiles: "Profiles:",
  skills: "Skills. When one fits your task, read its file first:",
  more: (count: number): string => `And ${count} more, which catalog_search finds.`,
  moreForClient: (count: number): string => `And ${count} more, in folders such as .muster/agents and .claude/agents.`,
  search: "Search all profiles and skills, also those that your instructions leave out.",
  query: "A few words of a name or description.",
  narrow: (count: number): string => `And ${count} that match less well.`,
  nothing: "Nothing matches. Try other words, or go on without.",
};
