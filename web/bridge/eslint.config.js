import js from "@eslint/js";

export default [
  js.configs.recommended,
  { rules: { "no-undef": "off" } }, // tsc finds those, and knows the browser's names
];
