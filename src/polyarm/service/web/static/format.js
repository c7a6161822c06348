export const whole = (number) => number.toLocaleString("en");

export const percent = (share) => share.toLocaleString("en", { style: "percent", signDisplay: "exceptZero" }).replace("-", "−");

export const when = (time, seconds = false) =>
  new Date(time).toLocaleString(undefined, {
    month: "short", day: "numeric", hour: "2-digit", minute: "2-digit", second: seconds ? "2-digit" : undefined,
  });

export function duration(seconds) {
  const [size, unit] = [[86400, "day"], [3600, "hour"], [60, "minute"]].find(([size]) => seconds % size === 0) ?? [1, "second"];
  return `${whole(seconds / size)} ${unit}${seconds === size ? "" : "s"}`;
}

// Rewards between 0 and 1 are shown as rates, and their differences as percentage points.
export function scaleOf(report) {
  const rate = report.exact && String(report.reward_range ?? [0, 1]) === "0,1";
  const factor = rate ? 100 : 1;
  const largest = Math.max(0, ...[...report.arms, ...report.items].map((arm) => Math.abs(arm.value ?? 0))) * factor || 10;
  const digits = Math.min(8, Math.max(0, 2 - Math.floor(Math.log10(largest))));
  const plain = (number, signDisplay) =>
    (number * factor)
      .toLocaleString("en", { minimumFractionDigits: digits, maximumFractionDigits: digits, signDisplay })
      .replace("-", "−");
  return {
    rate,
    value: (number) => plain(number, "negative") + (rate ? "%" : ""),
    difference: (number) => plain(number, "exceptZero"),
    points: rate ? " points" : "",
  };
}
