/** No directory is under git, so every job works in the shared one. */
export const findRepository = async () => null;
export const currentBranch = async () => null;
