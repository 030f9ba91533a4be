// Tells a browser that cannot run the page. It is in old syntax, so that any browser can run this.

(function () {
  if (Array.prototype.toSorted && CSS.supports("selector(:has(a))")) return;
  document.documentElement.className = "too-old";
  document.querySelector("main").textContent =
    "This browser is too old for threecard. It needs Safari 16, Chrome 110 or Firefox 121, " +
    "or a later one. On an iPhone or iPad, that means iOS 16.";
})();
