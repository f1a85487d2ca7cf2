// A sample agent, here so that the image holds something. The demo does not run it.
console.log("Drafting release notes for acme/app");
