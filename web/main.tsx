import { MutationCache, QueryClient, QueryClientProvider } from "@tanstack/react-query";
import { createRoot } from "react-dom/client";
import { App } from "./shell/app";

const client: QueryClient = new QueryClient({
  // The server says when to refetch, and may be on this machine while the network is down.
  defaultOptions: {
    queries: { retry: false, refetchOnWindowFocus: false, networkMode: "always", staleTime: 30_000 },
    mutations: { networkMode: "always" },
  },
  mutationCache: new MutationCache({ onSuccess: () => void client.invalidateQueries() }),
});

createRoot(document.getElementById("app") as HTMLElement).render(
  <QueryClientProvider client={client}>
    <App />
  </QueryClientProvider>,
);
