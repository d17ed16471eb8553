// Follows the probe wrapper. It lets a test stop a line at its charge, kill its Batch object there, and hear its alarm.

Batch.prototype.probeCrash = function () {
  this.ctx.abort();
};

const realAlarm = Batch.prototype.alarm;
Batch.prototype.alarm = function () {
  this.hasRung = true;
  return realAlarm.call(this);
};

Batch.prototype.probeHasRung = function () {
  return this.hasRung === true;
};

/** The account's next charge is never answered. `moment` is "before" or "after" it commits. */
Account.prototype.probeStall = function (moment) {
  this.stallAt = moment;
};

Account.prototype.probeHasStalled = function () {
  return this.stallAt === null;
};

const realPay = Account.prototype.pay;
Account.prototype.pay = async function (steps) {
  const moment = steps.some(({ type }) => type === "settle") && this.stallAt;
  if (!moment) return realPay.call(this, steps);
  if (moment === "after") await realPay.call(this, steps);
  this.stallAt = null;
  await scheduler.wait(120_000);
};
