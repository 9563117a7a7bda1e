"""What each metric measures, for the report."""

GLOSSARY = {
    "memobench_average": "the mean of whichever official metrics a row has, each scaled from 0 to 1",
    "visual_quality": "how good the frames look to an aesthetic and an image-quality model",
    "motion_smoothness": "how well optical flow explains each next frame; stillness scores well",
    "object_identity_consistency": "how alike the reappearance is to the first frame, by DINOv2's features",
    "geo3d_consistency": "how alike the estimated depth of neighbouring frames is",
    "camera_controllability": "how closely the camera turns as the ground truth's does",
    "image_reward_score": "how well the frames fit the prompt, by a model of people's preferences",
    "object_revisit_score": "how surely the subject is found once it should be back",
    "gt_all_psnr": "peak signal-to-noise ratio against the ground truth's frames, in dB",
    "gt_all_ssim": "structural similarity to the ground truth's frames",
    "gt_all_lpips": "learned perceptual distance from the ground truth's frames",
    "instruction_following": "the percentage of the judge's questions on the prompt that the video passes",
    "object_background": "the same, for questions on objects and background",
    "continuity_of_memory": "the same, for questions on what comes back into view",
    "physics_adherence": "the same, for questions on physics",
    "looked_away_rate": "the share of clips in which the subject travels out of view, as the prompt asks",
}
