"""A script that times sentence-transformers' ONNX back end for `serving`, in an environment of its own.

That back end needs an older transformers than worthit does. Each line of input is [precision, texts], and is answered
with the seconds that encoding them took: on the clock, and of the processor.
"""

import json
import sys
import time

import onnxruntime
import sentence_transformers


def main() -> None:
    source, folder, threads = sys.argv[1:]
    replies, sys.stdout = sys.stdout, sys.stderr
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = int(threads)

    def opened(place: str, **more: object) -> sentence_transformers.SentenceTransformer:
        settings = {"provider": "CPUExecutionProvider", "session_options": options, **more}
        return sentence_transformers.SentenceTransformer(
            place, device="cpu", backend="onnx", model_kwargs=settings
        )

    opened(source, export=True).save(folder)
    encoders = {"fp32": opened(folder)}
    sentence_transformers.export_dynamic_quantized_onnx_model(
        encoders["fp32"], "avx2", folder, file_suffix="int8"
    )
    encoders["int8"] = opened(folder, file_name="onnx/model_int8.onnx")
    for line in sys.stdin:
        precision, texts = json.loads(line)
        clock, processor = time.perf_counter(), time.process_time()
        encoders[precision].encode(texts)
        print(
            json.dumps([time.perf_counter() - clock, time.process_time() - processor]),
            file=replies,
            flush=True,
        )


if __name__ == "__main__":
    main()
