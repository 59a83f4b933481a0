import type { Alert } from "../types/alert.js";

/** A webhook that the settings of some server's home name. Its URL is a secret, and stays in that home. */
export interface WebhookRow {
  workspaceId: string;
  home: string;
  /** A hash of its URL. */
  id: string;
}

/** What people are to be told. Its texts are as they were written: the sender makes them fit to show. */
export interface Notification {
  kind: Alert["kind"] | "in_review" | "blocked" | "done" | "cancelled" | "mention" | "attention";
  /** The job's goal, or the issue's number and title. */
  subject: string;
  message: string;
  jobId?: string;
  issueId?: string;
}

/** A notification that one webhook has not taken yet. */
export interface NotificationRow {
  webhookId: string;
  id: string;
  body: Notification;
  tries: number;
  /** No node tries it before then: another is sending it, or its receiver is given a rest. */
  dueAt: number;
  createdAt: number;
}

export interface NotificationTables {
  webhooks: WebhookRow;
  notifications: NotificationRow;
}
