/** No job has a mail folder. */
export class Mailbox {
  syncSoon() {}
  async sync() {}
  async collect() {}
}
