import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["**/target/"] },
  js.configs.recommended,
  { files: ["**/*.mjs"], languageOptions: { globals: globals.node } },
  { files: ["**/page/*.js"], languageOptions: { globals: globals.browser, sourceType: "script" } },
];
