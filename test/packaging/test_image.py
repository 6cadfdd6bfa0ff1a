"""`make image`. The guest tests run the image."""

import gzip
import hashlib
import io
import json
import tarfile

from harness import BUILD, FIXTURES, HostTest, checkout, slow

IMAGE = BUILD / "sysdrill-image.tar"


def digest_of(content):
    return "sha256:" + hashlib.sha256(content).hexdigest()


@slow
class Image(HostTest):
    def test_it_is_whole_and_the_same_each_time(self):
        checkout.make("image")
        first = IMAGE.read_bytes()
        checkout.make("image")
        self.assertEqual(digest_of(IMAGE.read_bytes()), digest_of(first))

        with tarfile.open(IMAGE) as archive:
            def blob(descriptor):
                content = archive.extractfile("blobs/" + descriptor["digest"].replace(":", "/")).read()
                self.assertEqual((digest_of(content), len(content)), (descriptor["digest"], descriptor["size"]))
                return content

            manifest = json.loads(blob(json.load(archive.extractfile("index.json"))["manifests"][0]))
            config, layer = json.loads(blob(manifest["config"])), gzip.decompress(blob(manifest["layers"][0]))
        self.assertEqual(config["rootfs"]["diff_ids"], [digest_of(layer)])
        with tarfile.open(fileobj=io.BytesIO(layer)) as tree:
            tree.extractall(self.scratch)
        question = ["-r", FIXTURES / "servers-0.1.scap.zst", "-c", "topprocs_net"]
        answer = self.command(self.scratch / config["config"]["Entrypoint"][0].lstrip("/"), *question, cwd=self.scratch)
        self.assertEqual((answer.status, answer.stdout), (0, self.sysdrill(*question).stdout))
