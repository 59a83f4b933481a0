import { addAgent } from "./agent.js";
import { addAutopilot } from "./autopilot.js";
import { addIssue } from "./issue.js";
import { addSquad } from "./squad.js";

export const SQUAD_COMMANDS = [addIssue, addAgent, addSquad, addAutopilot];
