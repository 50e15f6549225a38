exports.next = (n) => n + require("first").one;
