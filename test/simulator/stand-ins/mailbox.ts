/** No job has a mail folder. */
export class Mailbox {
  tend() {}
  async pass() {}
  async collect() {}
}
