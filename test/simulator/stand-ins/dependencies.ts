export const editedDependencies = async () => [];
