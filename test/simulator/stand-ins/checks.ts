/** The project has no commands to find, and its files cannot be copied. */
export const discoverChecks = () => ({ dir: "", candidates: [], faults: [] });
export const firstChoices = () => [];
export const markEarlierFailures = async () => {};
