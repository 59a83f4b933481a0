# A team that starts at once, with no planning call: muster run --plan examples/paging.yaml
goal: Add paging to the list endpoint.
checks: [npm test]
lead: false

members:
  - name: api
    goal: Give GET /items the parameters `limit` and `cursor`, and return `nextCursor`.
    roots: [src]
    criteria: [A request with no parameters works as before.]

  - name: tests
    goal: Test paging, including the last page and a bad cursor.
    depends_on: [api]
    roots: [test]
    checks: [npm test]

  - name: docs
    goal: Describe paging in the README.
    depends_on: [api]
    roots: [README.md]
    criteria: [It has an example request and reply.]
