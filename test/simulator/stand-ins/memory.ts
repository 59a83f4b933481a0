export const openMemory = () => ({ index: async () => "" });
