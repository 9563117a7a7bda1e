// Plays several videos in step. They start and end together, so a position is a share of each one's length.
const SEEK_BEYOND_FRAMES = 4; // a smaller drift is made up by playing a little faster or slower
const CATCH_UP_PER_SECOND = 5;

class Player {
  // Each track has a `video` element, and its preview's `file`, `frames` and `fps`. The scrubber has `frames` steps.
  constructor(tracks, frames, onChange) {
    Object.assign(this, { tracks, frames, onChange, share: 0, speed: 1, isPlaying: false, turn: 0 });
    for (const track of tracks) {
      track.video.addEventListener("loadedmetadata", () => this.moveTo(this.share));
      this.open(track);
    }
  }

  // A browser can seek only on a server that sends parts of files, which `python -m http.server` does not. So a served
  // preview, which is small, is fetched whole.
  async open(track) {
    if (location.protocol === "file:") {
      track.video.src = track.file;
      return;
    }
    try {
      const response = await fetch(track.file);
      if (!response.ok) throw new Error(response.statusText);
      const whole = await response.blob();
      if (!this.isClosed) track.video.src = URL.createObjectURL(whole);
    } catch {
      track.video.src = track.file; // whose own error then says that it is missing
    }
  }

  get frame() {
    return Math.round(this.share * (this.frames - 1));
  }

  get working() {
    return this.tracks.filter((track) => !track.video.error);
  }

  // The middle of a frame, since at its edge a browser may show its neighbour.
  timeOf(track, share) {
    return (share * (track.frames - 1) + 0.5) / track.fps;
  }

  seek(frame) {
    this.moveTo(Math.min(Math.max(Math.round(frame) || 0, 0), this.frames - 1) / Math.max(1, this.frames - 1));
  }

  takeOver(earlier) {
    this.isPlaying = earlier.isPlaying && this.working.length > 0;
    this.moveTo(earlier.share);
  }

  moveTo(share) {
    if (this.isClosed) return;
    this.turn += 1;
    this.share = share;
    for (const track of this.working) {
      track.video.pause();
      track.video.currentTime = (Math.round(this.share * (track.frames - 1)) + 0.5) / track.fps;
    }
    this.onChange();
    if (this.isPlaying) this.resume(this.turn);
  }

  play() {
    this.isPlaying = this.working.length > 0;
    this.seek(this.frame === this.frames - 1 ? 0 : this.frame);
  }

  pause(frame = this.frame) {
    this.isPlaying = false;
    this.seek(frame);
  }

  toggle() {
    if (this.isPlaying) this.pause();
    else this.play();
  }

  // Once every video has arrived at the frame, unless a later seek has taken its turn.
  resume(turn) {
    if (turn !== this.turn) return;
    if (this.working.some(({ video }) => video.seeking || video.readyState < video.HAVE_CURRENT_DATA)) {
      setTimeout(() => this.resume(turn), 15);
      return;
    }
    this.follow(turn);
    for (const track of this.isPlaying ? this.working : []) track.video.play().catch(() => {}); // a pause came first
  }

  // The longest video sets the pace.
  follow(turn) {
    if (turn !== this.turn) return;
    const seconds = (track) => (track.frames - 1) / track.fps;
    const [leader] = this.working.toSorted((x, y) => seconds(y) - seconds(x));
    const share = leader && seconds(leader) ? Math.max(0, leader.video.currentTime - 0.5 / leader.fps) / seconds(leader) : 1;
    if (share >= 1 || leader.video.ended) {
      this.pause(this.frames - 1);
      return;
    }
    this.share = Math.round(share * (this.frames - 1)) / Math.max(1, this.frames - 1);
    for (const track of this.working.filter((each) => each.frames > 1)) {
      const behind = this.timeOf(track, share) - track.video.currentTime;
      if (Math.abs(behind) * track.fps > SEEK_BEYOND_FRAMES) {
        this.seek(this.frame);
        return;
      }
      const pace = (this.speed * seconds(track)) / seconds(leader);
      const correction = Math.abs(behind) * track.fps < 0.25 ? 0 : behind * CATCH_UP_PER_SECOND;
      const rate = Math.min(Math.max(pace + correction, 0.0625), 16); // the rates that browsers take
      if (Math.abs(track.video.playbackRate - rate) > 0.01) track.video.playbackRate = rate;
    }
    this.onChange();
    requestAnimationFrame(() => this.follow(turn));
  }

  // Browsers allow few open videos, and free them late by themselves.
  close() {
    this.turn += 1;
    this.isClosed = true;
    for (const { video } of this.tracks) {
      URL.revokeObjectURL(video.src);
      video.removeAttribute("src");
      video.load();
    }
  }
}
