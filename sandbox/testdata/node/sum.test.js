const assert = require("node:assert");
const test = require("node:test");

test("next", () => assert.equal(require("./sum").next(1), 2));
