package record

// CodeOutdated refuses work that a worker of an older release would do wrongly.
const CodeOutdated = "outdated"
